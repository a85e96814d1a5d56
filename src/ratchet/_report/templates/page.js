"use strict";

const MORE_ROWS = 200;
const dialog = document.querySelector("dialog");
const drawer = dialog.querySelector("article");
const packs = document.querySelectorAll("script[data-size]");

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

function showTab(tab) {
  press(drawer.querySelectorAll("[data-tab]"), drawer.querySelector(`[data-tab="${tab}"]`));
  for (const pane of drawer.querySelectorAll("[data-pane]")) pane.hidden = pane.dataset.pane !== tab;
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (target === dialog || button?.matches(".close")) {
    dialog.close();
  } else if (button?.dataset.tab) {
    showTab(button.dataset.tab);
  } else if (button?.dataset.open) {
    // The same templates that wrote this page wrote and escaped the drawer.
    drawer.innerHTML = await unpack(Number(button.closest("[data-drawer]").dataset.drawer));
    showTab(button.dataset.open);
    dialog.showModal();
    dialog.scrollTop = 0;
  }
});

for (const grid of document.querySelectorAll(".grid")) {
  const rows = [...grid.querySelectorAll("tbody tr")];
  const names = rows.map((row) => row.firstElementChild.textContent.toLowerCase());
  const filters = grid.querySelectorAll("[data-filter]");
  const search = grid.querySelector("input");
  const more = grid.querySelector(".more button");
  let filter = "tr";
  let most = Number(grid.dataset.rows);

  const update = () => {
    const wanted = search.value.trim().toLowerCase();
    let found = 0;
    rows.forEach((row, place) => {
      row.hidden = !(row.matches(filter) && names[place].includes(wanted) && ++found <= most);
    });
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
  more.addEventListener("click", () => {
    most += MORE_ROWS;
    update();
  });
  search.addEventListener("input", update);
  update();
}
