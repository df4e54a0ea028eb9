// What the page keeps in the browser between visits.

/**
 * Returns a value that is kept under a name. Servers under different paths of one
 * host each have their own. If the browser refuses storage, nothing is kept.
 */
export function stored(name) {
  const key = `shirabe ${name} ${location.pathname}`;
  return {
    get: () => storage()?.getItem(key) ?? null,
    set: (value) => storage()?.setItem(key, value),
    forget: () => storage()?.removeItem(key),
    /** Calls back when another tab changes the value. */
    onChange: (callback) => addEventListener("storage", (event) => event.key === key && callback()),
  };
}

function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}
