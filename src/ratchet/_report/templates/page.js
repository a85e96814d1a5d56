"use strict";

const MORE_ROWS = 200;
const dialog = document.querySelector("dialog");
const drawer = dialog.querySelector("article");
const packs = document.querySelectorAll("script[data-size]");
let opener; // The button that opened the drawer.

function press(buttons, chosen) {
  for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
}

async function unpack(number) {
  const size = Number(packs[0].dataset.size);
  const text = atob(packs[Math.floor(number / size)].textContent);
  const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json())[number % size];
}

// Shows one version's runs, beside those of the version that it is compared with.
function showPanes(own) {
  const other = opener.closest("[data-against]")?.dataset.against.split(" ")[own];
  press(drawer.querySelectorAll("[data-tab]"), drawer.querySelector(`[data-tab="${own}"]`));
  for (const pane of drawer.querySelectorAll("[data-pane]")) {
    const isOwn = pane.dataset.pane === own;
    pane.hidden = !isOwn && pane.dataset.pane !== other;
    pane.classList.toggle("base", !isOwn);
    const runs = [...pane.querySelectorAll(".run")];
    const first = runs.find((run) => (run.dataset.state === "passed") !== isOwn) ?? runs[0];
    for (const run of runs) run.open = run === first;
    pane.querySelector("h3").after(first);
  }
  markWhereTheyPart();
}

function markWhereTheyPart() {
  for (const step of drawer.querySelectorAll(".parted")) step.classList.remove("parted");
  const sides = [...drawer.querySelectorAll("[data-pane]:not([hidden])")].map((pane) => [
    ...(pane.querySelector(".run[open]")?.querySelectorAll("[data-action]") ?? []),
  ]);
  if (sides.length === 2 && sides.every((steps) => steps.length)) {
    const [left, right] = sides;
    const place = left.findIndex((step, at) => step.dataset.action !== right[at]?.dataset.action);
    const ends = sides.map((steps) => (place < 0 ? steps[left.length - 1] : (steps[place] ?? steps.at(-1))));
    const said = ends.map((step) => step.querySelector("pre").textContent);
    if (place >= 0 || said[0] !== said[1]) for (const step of ends) step.classList.add("parted");
  }
  const jump = drawer.querySelector(".jump");
  if (jump) jump.hidden = !drawer.querySelector(".parted");
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (target === dialog || button?.matches(".close")) {
    dialog.close();
  } else if (button?.matches(".jump")) {
    drawer.querySelector("[data-pane]:not(.base) .parted").scrollIntoView({ block: "center" });
  } else if (button?.dataset.tab) {
    showPanes(button.dataset.tab);
  } else if (button?.dataset.open) {
    opener = button;
    // The same templates that wrote this page wrote and escaped the drawer.
    drawer.innerHTML = await unpack(Number(button.closest("[data-drawer]").dataset.drawer));
    showPanes(button.dataset.open);
    if (!history.state) history.pushState("transcript", "");
    dialog.showModal();
    dialog.scrollTop = 0;
  }
});
drawer.addEventListener("toggle", markWhereTheyPart, true);
dialog.addEventListener("close", () => {
  if (history.state) history.back();
  opener.focus();
});
addEventListener("popstate", () => history.state || dialog.close());

for (const grid of document.querySelectorAll(".grid")) {
  const rows = [...grid.querySelectorAll("tbody tr")];
  const labels = [...grid.querySelectorAll("thead th")].slice(1).map((head) => head.title);
  const filters = grid.querySelectorAll("[data-filter]");
  const [from, to] = grid.querySelectorAll("select");
  const search = grid.querySelector("input");
  const more = grid.querySelector(".more button");
  let filter = "all";
  let most = Number(grid.dataset.rows);
  let words; // Of each row, unpacked for the first search.

  // A row has a letter for each version: P where most runs passed, and F where most failed.
  const moved = (how) => (row) => row.dataset.most[from.value] + row.dataset.most[to.value] === how;
  const tests = {
    all: () => true,
    failing: (row) => row.matches(".failing"),
    differs: (row) => row.matches(".differs"),
    broke: moved("PF"),
    mended: moved("FP"),
  };

  const name = (row) => {
    for (const cell of row.querySelectorAll("button:not([aria-label])")) {
      const state = `${cell.title} ${cell.textContent.slice(1)}`.trim();
      cell.setAttribute("aria-label", `${row.cells[0].textContent}, ${labels[cell.dataset.open]}: ${state}`);
    }
  };

  const update = () => {
    const wanted = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    let found = 0;
    rows.forEach((row, place) => {
      const fits = tests[filter](row) && wanted.every((word) => words?.[place].includes(word));
      row.hidden = !(fits && ++found <= most);
      if (!row.hidden) name(row);
    });
    for (const button of filters) {
      const count = rows.filter(tests[button.dataset.filter]).length;
      button.querySelector("small").textContent = count.toLocaleString("en");
    }
    const [shown, all] = [Math.min(found, most), found].map((count) => count.toLocaleString("en"));
    grid.querySelector("output").value = found ? `${shown} of ${all}` : "No case fits";
    more.hidden = found <= most;
  };

  for (const button of filters) {
    button.addEventListener("click", () => {
      filter = button.dataset.filter;
      press(filters, button);
      update();
    });
  }
  grid.querySelector(".between")?.addEventListener("change", () => {
    const against = grid.dataset.against.split(" ");
    against[to.value] = from.value;
    grid.dataset.against = against.join(" ");
    update();
  });
  more.addEventListener("click", () => {
    const next = rows.indexOf(rows.findLast((row) => !row.hidden)) + 1;
    most += MORE_ROWS;
    update();
    rows.slice(next).find((row) => !row.hidden).querySelector("button").focus();
  });
  search.addEventListener("input", async () => {
    words ??= (await unpack(Number(grid.dataset.words))).toLowerCase().split("\n");
    update();
  });
  update();
}
