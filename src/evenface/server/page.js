// The server writes each file's card, once for each false-alarm rate. This uploads files and shows the right card.

const chooser = document.querySelector("#files");
const rate = document.querySelector("#rate");
const token = document.querySelector("#token");
const results = document.querySelector("#results");
const announcer = document.querySelector("#announcer");

const scanned = [];
let queue = Promise.resolve();

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function upload(file, status, bar) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "v1/report");
    request.responseType = "json";
    if (token) request.setRequestHeader("Authorization", `Bearer ${token.value.trim()}`);
    request.upload.onprogress = (event) => {
      status.textContent = "Uploading…";
      bar.value = event.loaded / event.total;
    };
    request.upload.onload = () => {
      status.textContent = "Examining the faces…";
      bar.removeAttribute("value");
    };
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error("The file could not be sent. Is the server still running?"));
    const form = new FormData();
    form.append("file", file);
    request.send(form);
  });
}

async function fetchReports(file, status, bar) {
  const limit = Number(chooser.dataset.limit);
  if (file.size > limit * 1e6) throw new Error(`The file is over this server's limit of ${limit} MB.`);
  for (;;) {
    const request = await upload(file, status, bar);
    if (request.status === 200) return request.response.reports;
    if (request.status !== 503) throw new Error(request.response?.detail ?? `The server answered ${request.status}.`);
    status.textContent = "The server is busy. Trying again shortly…";
    const seconds = Number(request.getResponseHeader("Retry-After")) || 5;
    await new Promise((resume) => setTimeout(resume, 1000 * seconds));
  }
}

function show(entry) {
  const report = entry.reports[rate.value];
  const card = new DOMParser().parseFromString(report, "text/html").querySelector("article");
  for (const figure of card.querySelectorAll("[data-frame]")) {
    const link = { href: figure.querySelector("img").src, download: `${entry.name}-frame-${figure.dataset.frame}.jpg` };
    figure.querySelector("figcaption").append(" ", element("a", link, "Save this picture"));
  }
  if (entry.address) URL.revokeObjectURL(entry.address);
  entry.address = URL.createObjectURL(new Blob([report], { type: "text/html" }));
  card.append(element("a", { href: entry.address, download: `${entry.name}-report.html` }, "Save the report"));
  entry.slot.replaceChildren(card);
  return card.querySelector(".verdict").textContent;
}

function add(file, slot) {
  const status = element("p", {}, "Waiting…");
  const bar = element("progress", { value: 0, ariaLabel: `Progress of ${file.name}` });
  const card = element("article", { className: "card file no_face" }, element("h2", {}, file.name), status, bar);
  slot.replaceChildren(card);
  queue = queue.then(async () => {
    try {
      const entry = { name: file.name, slot, reports: await fetchReports(file, status, bar) };
      scanned.push(entry);
      announcer.textContent = `${file.name}: ${show(entry)}`;
    } catch (error) {
      card.className = "card file unreadable";
      status.textContent = announcer.textContent = `Not scanned. ${error.message}`;
      bar.replaceWith(element("button", { onclick: () => add(file, slot) }, "Try again"));
    }
  });
}

function addAll(files) {
  const slots = [...files].map(() => element("div"));
  results.prepend(...slots);
  slots.forEach((slot, index) => add(files[index], slot));
}

chooser.addEventListener("change", () => {
  addAll(chooser.files);
  chooser.value = "";
});
rate.addEventListener("change", () => scanned.forEach(show));
document.addEventListener("paste", (event) => addAll(event.clipboardData.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  addAll(event.dataTransfer.files);
});
