// The files that a visitor attached, by key. They are in IndexedDB, because local storage holds only a few megabytes.

import { warn } from "./store.js";

const STORE = "documents";
const unsaved = new Map(); // what IndexedDB refused; it lasts until the page is closed

function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** `act` makes one request of the store. Its result comes once the transaction is on disk. */
async function transact(mode, act) {
  const opening = indexedDB.open("gpt-decoder");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await result(opening);
  const transaction = database.transaction(STORE, mode);
  const request = act(transaction.objectStore(STORE));
  database.close(); // this waits for the transaction
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export async function keep(key, bytes) {
  await transact("readwrite", (store) => store.put(bytes, key)).catch(() => (unsaved.set(key, bytes), warn()));
}

/** Gives undefined if the browser no longer has the file. */
export async function read(key) {
  return unsaved.get(key) ?? transact("readonly", (store) => store.get(key)).catch(() => {});
}

export async function keys() {
  return [...unsaved.keys(), ...(await transact("readonly", (store) => store.getAllKeys()).catch(() => []))];
}

export async function erase(key) {
  unsaved.delete(key);
  await transact("readwrite", (store) => store.delete(key)).catch(() => {});
}
