for (const section of document.querySelectorAll("section")) {
  const all = (selector) => [...section.querySelectorAll(selector)];
  const rows = (ids) => ids.split(" ").flatMap((id) => all(`[data-line="${id}"]`));
  const itemAt = (event) => event.target.closest("[data-line], .op");
  let kept = null;

  // Lights an item, its partners on the other side, and more faintly those that it reaches through a call.
  const light = (item) => {
    all(".lit, .caller").forEach((other) => other.classList.remove("lit", "caller"));
    if (!item) return [];
    const id = item.dataset.line;
    const direct = id ? all(`[data-lines~="${id}"]`) : rows(item.dataset.lines);
    const indirect = id ? all(`[data-calls~="${id}"]`) : rows(item.dataset.calls);
    indirect.forEach((other) => other.classList.add("caller"));
    [item, ...direct].forEach((other) => other.classList.add("lit"));
    return [...direct, ...indirect];
  };

  // Scrolls only the partner's own pane, so that the item stays under the pointer.
  const reveal = (partner) => {
    const pane = partner.closest("div");
    const top = partner.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (top < 20 || top > pane.clientHeight - 20) pane.scrollTop += top - pane.clientHeight / 3;
  };

  const keep = (item) => {
    kept = item === kept ? null : item;
    light(kept).slice(0, 1).forEach(reveal);
  };

  section.addEventListener("mouseover", (event) => light(kept ?? itemAt(event)));
  section.addEventListener("mouseleave", () => light(kept));
  section.addEventListener("click", (event) => keep(itemAt(event)));
  section.addEventListener("keydown", (event) => event.key === "Enter" && keep(itemAt(event)));
}

for (const index of document.querySelectorAll("nav")) {
  const body = index.querySelector("tbody");
  const headings = [...index.querySelectorAll("th")];
  const order = new Intl.Collator("en", { numeric: true });

  index.querySelector("input").addEventListener("input", ({ target }) => {
    const wanted = target.value.toLowerCase();
    for (const row of body.rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  });

  // Names sort upwards first, and figures downwards.
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const was = heading.getAttribute("aria-sort");
    const sign = (was ? was === "descending" : column === 0) ? 1 : -1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const text = (row) => row.cells[column].textContent;
    body.append(...[...body.rows].sort((a, b) => sign * order.compare(text(a), text(b))));
  }));
}
