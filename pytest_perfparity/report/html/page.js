const filter = document.getElementById("filter");
const failing = document.getElementById("failing");
const rows = [...document.querySelectorAll("article, .case")].map((row) => [row, row.textContent.toLowerCase()]);

function apply() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const [row, text] of rows) {
    row.hidden = (failing.checked && !("failing" in row.dataset)) || !words.every((word) => text.includes(word));
  }
  for (const chip of document.querySelectorAll("a.chip")) {
    chip.classList.toggle("faded", document.getElementById(chip.hash.slice(1)).hidden);
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("article:not([hidden]), .case:not([hidden])");
  }
  const all = document.querySelectorAll(".case").length;
  document.getElementById("shown").value = `${document.querySelectorAll(".case:not([hidden])").length} of ${all} cases`;
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target) Object.assign(target, { open: true, hidden: false }).scrollIntoView();
}

filter.addEventListener("input", apply);
failing.addEventListener("change", apply);
addEventListener("hashchange", openTarget);
apply();
openTarget();
