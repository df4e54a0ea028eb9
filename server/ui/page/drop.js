// Files that are dragged onto the page.

/** Calls back with the files of each drop, until the signal aborts. */
export function acceptDrops(onFiles, signal) {
  const handle = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") onFiles(event.dataTransfer.files);
  };
  for (const type of ["dragover", "drop"]) addEventListener(type, handle, { signal });
}
