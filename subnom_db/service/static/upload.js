// Sends the chosen files one by one, and then opens the page that reads them.

import { Refused, WHO } from "./http.js";
import { say } from "./status.js";

const form = document.getElementById("upload");

// fetch does not report how much it has sent.
function put(url, file, report) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("PUT", url);
    for (const header of Object.entries(WHO)) request.setRequestHeader(...header);
    request.upload.onprogress = (event) => report(event.loaded);
    request.onerror = () => reject(new Error(`${file.name} did not arrive. Check the connection, and try again.`));
    request.onload = () => {
      const detail = request.response?.detail ?? `The service answered ${request.status}.`;
      return request.status === 200 ? resolve() : reject(new Refused(request.status, detail));
    };
    request.send(file);
  });
}

async function upload(files) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  if (total > Number(form.dataset.maxBytes)) throw new Error(form.dataset.tooLarge);
  const id = crypto.getRandomValues(new Uint32Array(4)).join("");
  let sent = 0;
  for (const file of files) {
    const report = (bytes) => say(`Sending ${file.name}…`, { lasting: true, progress: (sent + bytes) / (total || 1) });
    report(0);
    await put(`/api/uploads/${id}?${new URLSearchParams({ name: file.name })}`, file, report);
    sent += file.size;
  }
  say("");
  location.assign(`/data/uploads/${id}?${new URLSearchParams(new FormData(form))}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  await upload([...form.querySelector("[type=file]").files]).catch((error) => say(error.message, { problem: true }));
  form.ariaBusy = null;
});
