// Runs inside a gr.HTML component, which supplies `element` and `trigger`.
// Choosing a token lists its rivals from the step record that it carries; choosing a rival asks for a branch.

function percent(share, language) {
  if (share === null) return "–";
  return share.toLocaleString(language, { style: "percent", maximumFractionDigits: share < 0.001 ? 3 : 1 });
}

function addShare(row, share, language) {
  const cell = row.insertCell();
  cell.textContent = percent(share, language);
  cell.className = "share";
  cell.style.setProperty("--share", `${100 * (share ?? 0)}%`);
}

function branchFrom(token, rivalId) {
  const origin = JSON.parse(token.closest(".run").dataset.origin);
  const tokens = [...token.parentElement.querySelectorAll("[data-id]")];
  const earlier = tokens.slice(0, tokens.indexOf(token)).map((each) => Number(each.dataset.id));
  return { ...origin, token_ids: [...origin.token_ids, ...earlier, rivalId] };
}

function inspect(token) {
  const inspector = document.querySelector(".inspector");
  const words = JSON.parse(inspector.dataset.words);
  const table = inspector.querySelector("table");
  document.querySelector(".token.selected")?.classList.remove("selected");
  token.classList.add("selected");
  table.hidden = false;
  table.tBodies[0].replaceChildren();
  for (const [id, name, before, after, removedBy] of JSON.parse(token.dataset.rivals)) {
    const row = table.tBodies[0].insertRow();
    const button = row.insertCell().appendChild(document.createElement("button"));
    const branch = branchFrom(token, id); // now, since a later update may replace the token
    button.textContent = name;
    button.setAttribute("aria-label", `${words.continue_from} ${name}`);
    button.onclick = () => trigger("submit", branch);
    addShare(row, before, words.language);
    addShare(row, after, words.language);
    const verdict = id === Number(token.dataset.id) ? "chosen" : (removedBy ?? "kept");
    row.insertCell().textContent = words[verdict];
    row.className = removedBy ? "removed" : verdict;
  }
  return table;
}

element.addEventListener("click", (event) => {
  const token = event.target.closest("[data-rivals]");
  if (token) inspect(token).scrollIntoView({ block: "nearest", behavior: "smooth" });
});

element.addEventListener("keydown", (event) => {
  const token = event.target.closest("[data-rivals]");
  if (!token) return;
  const next = { ArrowRight: token.nextElementSibling, ArrowLeft: token.previousElementSibling }[event.key];
  if (next?.dataset.rivals) {
    [token.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
    inspect(next);
  } else if (event.key === "Enter" || event.key === " ") {
    inspect(token).querySelector("button").focus();
  } else {
    return;
  }
  event.preventDefault();
});
