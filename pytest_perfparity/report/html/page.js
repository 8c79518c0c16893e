const searchBox = document.getElementById("filter");
const failingOnly = document.getElementById("failing");

// The text of each row is read once, so that typing stays fast in a large report.
const rowTexts = new Map();
for (const row of document.querySelectorAll("article, .case")) {
  rowTexts.set(row, row.textContent.toLowerCase());
}

function applyFilter() {
  const words = searchBox.value.toLowerCase().split(/\s+/);
  for (const [row, text] of rowTexts) {
    const hasAllWords = words.every((word) => text.includes(word));
    const hasWantedStatus = !failingOnly.checked || "failing" in row.dataset;
    row.hidden = !hasAllWords || !hasWantedStatus;
  }

  for (const chip of document.querySelectorAll("a.chip")) {
    const linkedCase = document.getElementById(chip.hash.slice(1));
    chip.classList.toggle("faded", linkedCase.hidden);
  }

  for (const section of document.querySelectorAll("section")) {
    const visibleRow = section.querySelector("article:not([hidden]), .case:not([hidden])");
    section.hidden = visibleRow === null;
  }

  const total = document.querySelectorAll(".case").length;
  const shown = document.querySelectorAll(".case:not([hidden])").length;
  document.getElementById("shown").value = `${shown} of ${total} cases`;
}

function openLinkedCase() {
  const linkedCase = document.getElementById(location.hash.slice(1));
  if (linkedCase) {
    linkedCase.open = true;
    linkedCase.hidden = false;
    linkedCase.scrollIntoView();
  }
}

searchBox.addEventListener("input", applyFilter);
failingOnly.addEventListener("change", applyFilter);
addEventListener("hashchange", openLinkedCase);
applyFilter();
openLinkedCase();
