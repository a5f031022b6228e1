// What the browser keeps between signing in and out. It survives a reload and goes with the tab.

const PREFIX = "wfstate.";

/** A browser that blocks site data has none. */
export function tabStorage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

/** One session's data. It still lasts until a reload if the browser will not store it. */
export class TabMemory {
  #unstored = new Map();
  #isErased = false;

  get(name) {
    if (this.#isErased) return null;
    return JSON.parse(this.#unstored.get(name) ?? tabStorage()?.getItem(PREFIX + name) ?? "null");
  }

  set(name, data) {
    // A reply that comes after signing out must leave nothing behind.
    if (this.#isErased) return;
    try {
      sessionStorage.setItem(PREFIX + name, JSON.stringify(data));
      this.#unstored.delete(name);
    } catch {
      tabStorage()?.removeItem(PREFIX + name);
      this.#unstored.set(name, JSON.stringify(data));
    }
  }

  survivesReload(name) {
    return !this.#unstored.has(name);
  }

  /** The saved token goes too. */
  erase() {
    this.#isErased = true;
    const names = Object.keys(tabStorage() ?? {}).filter((name) => name.startsWith(PREFIX));
    for (const name of names) sessionStorage.removeItem(name);
  }
}
