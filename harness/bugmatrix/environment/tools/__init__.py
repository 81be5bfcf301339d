"""The programs and services that environments come from."""
