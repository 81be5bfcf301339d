"""Read what people paste: threads, logs and lists of packages. Every reader takes linear time."""
