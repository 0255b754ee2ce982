"use strict";
const BATCH = 200;
const all = (selector) => [...document.querySelectorAll(selector)];
const search = document.getElementById("search");
const outermost = "details:not(details details, .verdict details)";
const groups = all(outermost).map((element) => ({ element, wasOpen: element.open }));

for (const [index, heading] of all("main > section > h2").entries()) {
  const link = document.createElement("a");
  heading.parentElement.id = `section-${index}`;
  link.href = `#section-${index}`;
  link.textContent = heading.textContent;
  document.querySelector("nav").append(link);
}

// Groups past the first thousand are inert markup, one to a line, which costs nothing until it is asked for.
const reserves = all("script.reserve").map((source) => {
  const reserve = { items: source.textContent.trimEnd().split("\n"), box: document.createElement("div") };
  reserve.button = document.createElement("button");
  reserve.button.className = "gap";
  reserve.button.onclick = () => showMore(reserve);
  source.replaceWith(reserve.box, reserve.button);
  return reserve;
});

function showMore(reserve, count = BATCH) {
  reserve.box.insertAdjacentHTML("beforeend", reserve.waiting.slice(0, count).join(""));
  reserve.waiting = reserve.waiting.slice(count);
  reserve.button.textContent = `Show more (${reserve.waiting.length.toLocaleString("en")} left)`;
  reserve.button.hidden = reserve.waiting.length === 0;
}

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&#96;": "`" };
const textOf = (markup) =>
  markup.replace(/<[^>]*>/g, "").replace(/&[^;]*;/g, (entity) => ENTITIES[entity]).toLowerCase();

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const searching = words.length > 0;
  const matches = (text) => words.every((word) => text.includes(word));
  let found = 0;
  for (const { element, wasOpen } of groups) {
    element.hidden = searching && !matches(element.textContent.toLowerCase());
    found += !element.hidden;
    element.open = searching ? found <= BATCH : wasOpen;
  }
  for (const reserve of reserves) {
    if (searching) reserve.texts ??= reserve.items.map(textOf);
    reserve.waiting = searching ? reserve.items.filter((_, index) => matches(reserve.texts[index])) : reserve.items;
    found += reserve.waiting.length;
    reserve.box.replaceChildren();
    showMore(reserve, searching ? BATCH : 0);
  }
  document.getElementById("found").textContent = searching ? `${found.toLocaleString("en")} found` : "";
  if (searching) document.querySelector(`${outermost}:not([hidden])`)?.scrollIntoView({ block: "center" });
}

search.oninput = filter;
document.getElementById("fold").onclick = () => {
  const open = !all(outermost).some((element) => element.open);
  for (const element of all("details:not(.verdict details)")) element.open = open;
};
document.getElementById("tools").hidden = groups.length === 0;
filter();
