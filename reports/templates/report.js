const filters = document.getElementById("filters");

function applyFilters() {
  const query = document.getElementById("search").value.trim().toLowerCase();
  const unwanted = [...filters.querySelectorAll("[type=checkbox]:not(:checked)")].map((box) => box.value);
  for (const item of document.querySelectorAll("[data-op]")) {
    item.hidden = !item.dataset.op.toLowerCase().includes(query) || unwanted.includes(item.dataset.severity);
  }
}

function revealTarget() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  for (let box = target?.closest("details"); box; box = box.parentElement.closest("details")) {
    box.open = true;
    box.hidden = false;
  }
  target?.scrollIntoView();
}

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", revealTarget);
addEventListener("click", async ({ target }) => {
  if (target.matches(".script button")) {
    await navigator.clipboard.writeText(target.nextElementSibling.textContent);
    target.textContent = "Copied";
  }
});
revealTarget();
