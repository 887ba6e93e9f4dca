widgets.structures = (element, { labels, breaks, colours, unitsPerNm, panels }) => {
  const PIECES_PER_BOND = 6;
  const TUBE_NM = 0.16;
  const last = labels.length - 1;
  let turn = new DOMMatrix();

  // A Catmull-Rom curve through the atoms, at a position along the chain in residues.
  function along(atoms, position) {
    const index = Math.floor(position), t = position - index;
    const [a, b, c, d] = [-1, 0, 1, 2].map(k => atoms[Math.min(Math.max(index + k, 0), atoms.length - 1)]);
    return b.map((p, k) => p + t / 2 * (c[k] - a[k]
      + t * (2 * a[k] - 5 * p + 4 * c[k] - d[k] + t * (3 * (p - c[k]) + d[k] - a[k]))));
  }

  function stroke(pen, from, to, width, colour, cap) {
    Object.assign(pen, { lineWidth: width, strokeStyle: colour, lineCap: cap });
    pen.beginPath();
    pen.moveTo(from[0], from[1]);
    pen.lineTo(to[0], to[1]);
    pen.stroke();
  }

  function write(pen, text, [x, y]) {
    Object.assign(pen, { font: "24px sans-serif", fillStyle: "#1d2733", strokeStyle: "white", lineWidth: 5 });
    pen.strokeText(text, x + 10, y - 10);
    pen.fillText(text, x + 10, y - 10);
  }

  // Far pieces are painted first, and paler. They overlap, which keeps the outline whole.
  function drawTube(pen, atoms, width) {
    const size = pen.canvas.width;
    const pieces = [0, ...breaks].flatMap((first, index) => {
      const chain = atoms.slice(first, breaks[index]), bonds = chain.length - 1;
      return Array.from({ length: bonds * PIECES_PER_BOND }, (_, k) => ({
        from: along(chain, Math.max(k - 0.5, 0) / PIECES_PER_BOND),
        to: along(chain, Math.min((k + 1.5) / PIECES_PER_BOND, bonds)),
        colour: colours[first + Math.round(k / PIECES_PER_BOND)],
      }));
    });
    for (const { from, to, colour } of pieces.sort((a, b) => a.from[2] - b.from[2])) {
      const haze = Math.max(0.15 - 0.4 * from[2] / size, 0);
      stroke(pen, from, to, width + 4, "#1d2733", "butt");
      stroke(pen, from, to, width, `rgb(${colour.map(c => c + haze * (255 - c))})`, "round");
    }
  }

  function addPanel({ title, models }) {
    const panel = element.querySelector("template").content.firstElementChild.cloneNode(true);
    const [canvas, slider, counter] = panel.querySelectorAll("canvas, input, output");
    const pen = canvas.getContext("2d"), half = canvas.width / 2;
    const radius = models.flat().reduce((most, atom) => Math.max(most, Math.hypot(...atom)), 1);
    let scale = 0.88 * half / radius, pointer = null;

    function draw() {
      const atoms = models[slider.value].map(atom => {
        const { x, y, z } = turn.transformPoint(new DOMPoint(...atom));
        return [half + scale * x, half - scale * y, scale * z];
      });
      pen.clearRect(0, 0, 2 * half, 2 * half);
      drawTube(pen, atoms, Math.min(Math.max(TUBE_NM * unitsPerNm * scale, 5), 26));
      const foot = 2 * half - 12, bar = 8 + unitsPerNm * scale;
      stroke(pen, [8, foot], [bar, foot], 3, "#5d6b7a", "butt");
      write(pen, "1 nm", [bar, foot + 17]);
      const named = [0, last];
      if (pointer) {
        const distances = atoms.map(([x, y]) => Math.hypot(x - pointer[0], y - pointer[1]));
        named.push(distances.indexOf(Math.min(...distances)));
      }
      for (const index of named) write(pen, labels[index], atoms[index]);
      counter.textContent = `${Number(slider.value) + 1} of ${models.length}`;
    }

    canvas.onpointerdown = event => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = event => {
      const dragging = canvas.hasPointerCapture(event.pointerId);
      const zoom = canvas.width / canvas.clientWidth;
      pointer = dragging ? null : [event.offsetX * zoom, event.offsetY * zoom];
      if (dragging) turn = new DOMMatrix().rotate(event.movementY, event.movementX, 0).multiply(turn);
      redraws.forEach(redraw => redraw());
    };
    canvas.onpointerleave = () => { pointer = null; draw(); };
    canvas.onwheel = event => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      scale *= event.deltaY < 0 ? 1.1 : 1 / 1.1;
      draw();
    };
    Object.assign(slider, { max: models.length - 1, oninput: draw });
    if (models.length < 2) slider.parentElement.style.visibility = "hidden";
    panel.querySelector(".title").textContent = title;
    element.append(panel);
    draw();
    return draw;
  }

  element.style.setProperty("--columns", Math.ceil(panels.length / Math.ceil(panels.length / 5)));
  const redraws = panels.map(addPanel);
};
