// The site's data, in parts that are loaded when a search first needs them.
//
// A page that is opened from a file may fetch nothing, so each part is a script that calls
// `receivePart`. Code asks for a part as if it were there, and `withParts` runs it again once it is.

const loadedParts = new Map();
const loadingParts = new Map();
const packedParts = new Map();

class NotLoaded extends Error {
  constructor(names) {
    super(`${names[0]} is not loaded`);
    this.names = names;
  }
}

function parts(names) {
  const lacking = names.filter((name) => !loadedParts.has(name));
  if (lacking.length) throw new NotLoaded(lacking);
  return names.map((name) => loadedParts.get(name));
}

function part(name) {
  return parts([name])[0];
}

function receivePart(name, packed) {
  packedParts.set(name, packed);
}

async function readPart(name) {
  await new Promise((resolve, reject) => {
    const script = element("script", { src: `parts/${name}.js` });
    script.onload = resolve;
    script.onerror = () => reject(new Error(`parts/${name}.js can't be loaded. Reload the page: the site may have changed.`));
    document.head.append(script);
  });
  const text = atob(packedParts.get(name));
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  loadedParts.set(name, await new Response(stream).json());
  packedParts.delete(name);
}

function loadParts(names) {
  const load = (name) => readPart(name).finally(() => loadingParts.delete(name));
  const lacking = names.filter((name) => !loadedParts.has(name));
  return Promise.all(lacking.map((name) => cached(loadingParts, name, () => load(name))));
}

async function withParts(compute) {
  for (;;) {
    try {
      return compute();
    } catch (error) {
      if (!(error instanceof NotLoaded)) throw error;
      await loadParts(error.names);
    }
  }
}

// The patterns, limits and tables of the command, by the module that has them. See rules.py.
const RULES = new Proxy({}, { get: (_, module) => loadedParts.get(DATA.parts.rules)?.[module] ?? part(DATA.parts.rules)[module] });
