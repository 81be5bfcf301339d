// What Python's strings and lists can do, and JavaScript's can't.

function beforeFirst(text, separator) {
  return text.split(separator, 1)[0];
}

function afterFirst(text, separator) {
  const at = text.indexOf(separator);
  return at < 0 ? "" : text.slice(at + separator.length);
}

function splitLast(text, separator) {
  const at = text.lastIndexOf(separator);
  return at < 0 ? ["", text] : [text.slice(0, at), text.slice(at + separator.length)];
}

function withoutSuffix(text, suffix) {
  return suffix && text.endsWith(suffix) ? text.slice(0, -suffix.length) : text;
}

function between(text, start, end) {
  return text.slice(Math.max(0, start), end);
}

function distinct(items) {
  return [...new Set(items)];
}

function pairwise(items) {
  return items.slice(1).map((item, at) => [items[at], item]);
}

// Order two numbers, two texts, or two lists of those.
function compareKeys(one, other) {
  if (!Array.isArray(one)) return (one > other) - (one < other);
  for (let at = 0; at < Math.min(one.length, other.length); at++) {
    const order = compareKeys(one[at], other[at]);
    if (order) return order;
  }
  return one.length - other.length;
}

function sortedBy(items, key) {
  return [...items].sort((one, other) => compareKeys(key(one), key(other)));
}

// Return the first of the items with the highest key.
function maxBy(items, key) {
  return items.reduce((best, item) => (compareKeys(key(item), key(best)) > 0 ? item : best), items[0]);
}

// Return a table's own value. A key from a paste may be `constructor`.
function valueIn(table, key) {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

// Return a map's value, which is made when it is first asked for.
function cached(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

function listing(words) {
  return [words.slice(0, -1).join(", "), words.at(-1)].filter(Boolean).join(" and ");
}
