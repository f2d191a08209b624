"use strict";
// The threshold sliders. Which columns go at each stop was worked out in Python.

const MOST_CHIPS = 300;
let slider;

function drawSlider() {
  const stop = (slider.start = Number(byId("threshold").value));
  const threshold = String(slider.stops[stop]);
  view.goesOnSlider = ({ position }) =>
    stop >= slider.first[position] && stop < slider.first[position] + slider.length[position];
  const going = columns.filter(view.goesOnSlider);
  const chips = going.slice(0, MOST_CHIPS).map((column) => element("li", column.name));
  if (going.length > MOST_CHIPS) {
    chips.push(element("li", `and ${whole(going.length - MOST_CHIPS)} more, which the table can show`, "more"));
  }
  byId("going").replaceChildren(...chips);
  byId("chosen").textContent = threshold;
  byId("threshold").setAttribute("aria-valuetext", threshold);
  byId("outcome").textContent = `${whole(going.length)} of ${whole(columns.length)} would go`;
  byId("command").textContent = slider.command.join(threshold);
  byId("call").textContent = slider.call.join(threshold);
  if (byId("show").value === "slider") drawTable(0);
  drawSweep(slider, stop);
}

function chooseSlider(chosen) {
  slider = data.sliders[chosen];
  [...byId("rules").children].forEach((tab, n) => tab.setAttribute("aria-pressed", n === chosen));
  byId("measure").textContent = slider.label;
  byId("threshold").max = slider.stops.length - 1;
  byId("threshold").value = slider.start;
  drawSlider();
}

data.sliders.forEach(({ title }, n) => {
  byId("rules").append(Object.assign(element("button", title), { onclick: () => chooseSlider(n) }));
});
for (const button of document.querySelectorAll("[data-copies]")) {
  button.onclick = async () => {
    const code = byId(button.dataset.copies);
    getSelection().selectAllChildren(code); // ready for Ctrl-C, should the browser refuse
    const copied = navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = (await copied) ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
}
byId("threshold").oninput = drawSlider;
darkMode.addEventListener("change", drawSlider);
chooseSlider(0);
