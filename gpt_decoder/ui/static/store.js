// The visitor's browser, where everything that they wrote is kept. What comes back may be anything: check it.

const PREFIX = "gpt-decoder:";

export function warn() {
  document.querySelector("#not-kept")?.removeAttribute("hidden");
}

function parsed(key, ...storages) {
  try {
    return JSON.parse(storages.map((name) => window[name].getItem(PREFIX + key)).find((text) => text !== null) ?? null);
  } catch {
    return null;
  }
}

export function read(key) {
  return parsed(key, "sessionStorage", "localStorage");
}

/** This window's value, and the one that any window wrote last. */
export function readAll(key) {
  return [parsed(key, "sessionStorage"), parsed(key, "localStorage")];
}

/** A null value removes the key. */
export function write(key, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    warn();
  }
}

/** For this window alone. It outlives a reload, and goes when the window is closed. */
export function writeHere(key, value) {
  try {
    sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    warn();
  }
}

/** A new window starts from this value, and this one keeps it through a reload, whatever the others write. */
export function writeOwn(key, value) {
  write(key, value);
  writeHere(key, value);
}

/** From its first reading on, the value is this window's own, even if the window never changes it. */
export function readOwn(key) {
  const value = read(key);
  writeHere(key, value);
  return value;
}

export function keys(start) {
  try {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start));
    return ours.map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

/** For what another window of this browser writes. */
export function watch(start, changed) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX + start) && changed(key.slice(PREFIX.length)));
}
