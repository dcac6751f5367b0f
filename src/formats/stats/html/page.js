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

for (const pixels of document.querySelectorAll(".pixels")) {
  const [image, cursor, pane, script] = ["img", ".cursor", ".trace", "script"].map((it) => pixels.querySelector(it));
  let data = null;
  let at = null;

  // The traces may be many megabytes, so they are unpacked at the first click.
  const unpack = () => {
    const [head, steps, sequences] = JSON.parse(script.textContent);
    const text = atob(head.words);
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    return { ...head, words: new DataView(bytes.buffer), steps, sequences };
  };

  const add = (parent, tag, text, className) => {
    const element = parent.appendChild(document.createElement(tag));
    Object.assign(element, { textContent: text ?? "", className: className ?? "" });
    return element;
  };

  const shown = (numbers, type) => {
    const one = (number) => {
      if (Number.isNaN(number)) return "undefined";
      if (/^(bool|bvec)/.test(type)) return String(number !== 0);
      return String(/^(u?int|[iu]vec)/.test(type) ? number : Number(number.toPrecision(5)));
    };
    return numbers.length > 1 ? `(${numbers.map(one).join(", ")})` : numbers.map(one).join();
  };

  // Lights a step's line in the listing of the fragment stage, or of the vertex stage if its work has moved there.
  const goTo = ({ file, line }) => {
    const tables = [...pixels.parentElement.querySelectorAll("[data-file]")].filter((it) => it.dataset.file === file);
    const rows = tables.flatMap((table) => [...table.querySelectorAll("[data-line]")]);
    const row = rows.find((it) => it.querySelector(".number").textContent === String(line));
    if (!row?.classList.contains("lit")) row?.click();
    row?.scrollIntoView({ block: "nearest" });
  };

  const show = (x, y) => {
    const { size, stride, traced, words, steps, sequences } = data;
    const cell = [x, y].map((it, axis) => Math.min(Math.max(Math.floor(it / stride), 0), Math.ceil(size[axis] / stride) - 1));
    at = cell.map((it) => it * stride);
    const percent = (length, axis) => `${(100 * length) / size[axis]}%`;
    Object.assign(cursor.style, { left: percent(at[0], 0), top: percent(at[1], 1), width: percent(1, 0), height: percent(1, 1) });
    cursor.hidden = false;

    let next = traced + words.getUint32(4 * (cell[1] * Math.ceil(size[0] / stride) + cell[0]), true);
    const [outcome, explanation, firstParting, numbers] = sequences[words.getUint32(4 * next++, true)];
    const take = (count) => Array.from({ length: count }, () => words.getFloat32(4 * next++, true));
    const colors = [take(4), take(4)].map((color) => shown(color, ""));
    const verdicts = {
      uncovered: "nothing is drawn here",
      discarded: "discarded",
      undefined: `undefined. ${explanation}`,
      drawn: `${colors[0]}; in f32 the shader gives ${colors[1]}`,
    };
    pane.replaceChildren();
    add(pane, "h2", `Pixel ${at}: ${verdicts[outcome]}`);
    if (numbers.length === 0) return;
    const table = add(pane, "table");
    const headings = add(add(table, "thead"), "tr");
    ["line", "name", "machine", "f32", "in", "source"].forEach((text) => add(headings, "th", text));
    const body = add(table, "tbody");
    numbers.forEach((number, index) => {
      const [step, counts] = steps[number];
      const [machine, reference] = counts.map((count) => shown(take(count), step.type));
      const row = add(body, "tr", "", index === firstParting ? "parts first" : step.parts ? "parts" : "");
      const name = step.name ?? { branch: "condition", print: "printf" }[step.kind] ?? step.kind;
      add(row, "td", step.line ? `${step.file}:${step.line}` : "", "place");
      add(row, "td", name, "name").style.paddingLeft = `${6 + 12 * Math.min(step.depth, 8)}px`;
      add(row, "td", step.text ?? machine, "machine");
      add(row, "td", reference, "reference");
      add(row, "td", step.registers.some(Boolean) ? step.registers.map((it) => it ?? "-").join(" ") : "");
      add(row, "td", step.source?.trim(), "text");
      row.addEventListener("click", () => goTo(step));
    });
  };

  image.addEventListener("click", ({ clientX, clientY }) => {
    data ??= unpack();
    const { left, top, width, height } = image.getBoundingClientRect();
    show(((clientX - left) / width) * data.size[0], ((clientY - top) / height) * data.size[1]);
  });
  image.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!move) return;
    event.preventDefault();
    data ??= unpack();
    show(...move.map((step, axis) => (at ? at[axis] + step * data.stride : 0)));
  });
}
