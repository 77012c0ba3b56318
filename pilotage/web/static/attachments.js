// The images that go with a message: pasted, dropped or chosen.

import { button, fill, guarded, h, notify } from "./dom.js";

// The engine's limits. It checks them again.
const MOST_IMAGES = 8;
const MOST_BYTES = 3_750_000;
const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const SCALED_PX = 2400;

/** A picture with its name. `tools` stand below it. */
export const figure = ({ name, url, isScaled }, ...tools) =>
  h("figure", h("img", { src: url, alt: name }), h("figcaption.quiet", name, isScaled && " (scaled down)"), tools);

/** `text` is the field that takes pasted and dropped files, and `draft` keeps them. */
export function attachments(text, draft) {
  const element = h("div.pictures");
  const chooser = h("input", { type: "file", accept: TYPES.join(), multiple: true, hidden: true });
  const images = () => draft.values.images ?? [];
  let reading = Promise.resolve();

  function set(all) {
    draft.set("images", all.length ? all : undefined);
    draw();
  }

  function draw() {
    const all = images();
    const remove = (image, at) =>
      button("Remove", () => set(all.toSpliced(at, 1)), "small", { "aria-label": `Remove ${image.name}` });
    fill(
      element,
      all.map((image, at) => figure(image, remove(image, at))),
    );
  }

  async function addEach(files) {
    for (const file of files) {
      if (images().length >= MOST_IMAGES)
        throw new Error(`A message takes ${MOST_IMAGES} images at most. Send the others with the next one.`);
      const image = await read(file);
      set([...images(), image]);
    }
  }

  function add([...files]) {
    reading = reading.then(() => addEach(files)).catch(notify);
  }

  text.addEventListener("paste", (event) => {
    // A spreadsheet's cells come as text and as a picture of it.
    const { files, types } = event.clipboardData;
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    add(files);
  });
  text.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    add(event.dataTransfer.files);
  });
  chooser.addEventListener("change", () => {
    add(chooser.files);
    chooser.value = "";
  });
  draw();
  return {
    element,
    button: [h("button.small", { type: "button", onclick: guarded(() => chooser.click()) }, "Add image"), chooser],
    clear: () => set([]),
    fields: () => reading.then(() => images().map(({ name, url }) => ({ name, data: url.split(",")[1] }))),
  };
}

async function read(file) {
  const name = file.name || "image";
  const bitmap = TYPES.includes(file.type) && (await createImageBitmap(file).catch(() => null));
  if (!bitmap) throw new Error(`${name} is no PNG, JPEG, GIF or WebP image. Save it as one of these.`);
  if (file.size > MOST_BYTES) return { name, url: scaled(bitmap), isScaled: true };
  const reader = new FileReader();
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
  return { name, url: reader.result };
}

/** A phone's photo is larger than any provider takes. */
function scaled(bitmap) {
  const factor = Math.min(1, SCALED_PX / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((length) => Math.ceil(length * factor));
  const canvas = h("canvas", { width, height });
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  return canvas.toDataURL("image/jpeg", 0.8);
}
