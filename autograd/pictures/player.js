// Shows the frames that player.py describes. Every number was worked out before this page was
// written: all that happens here is showing, hiding and highlighting.

(() => {
  "use strict";

  const MILLISECONDS_PER_FRAME = 1400;
  const ZOOM_STEP = 1.3;
  const WIDE = 3; // a picture's width over its height
  const MOST_LINES_BELOW = 12;
  const KEYS = {
    ArrowRight: "next", ArrowLeft: "previous", Home: "first", End: "last", " ": "play",
    "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit", Escape: "deselect",
  };

  // Zoom and pan, by moving the picture's viewBox.
  function makeCamera(svg) {
    const view = svg.viewBox.baseVal;
    const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
    const pointAt = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());
    const middleOf = (box) => pointAt(box.x + box.width / 2, box.y + box.height / 2);
    const middle = () => middleOf(svg.getBoundingClientRect());

    function zoom(factor, fixed = middle()) {
      const width = Math.min(Math.max(view.width / factor, 100), whole.width * 3);
      const ratio = width / view.width;
      view.x = fixed.x - (fixed.x - view.x) * ratio;
      view.y = fixed.y - (fixed.y - view.y) * ratio;
      view.width *= ratio;
      view.height *= ratio;
    }

    function drag(from, to) {
      view.x += from.x - to.x;
      view.y += from.y - to.y;
    }

    function bringIntoView(element) {
      const box = element.getBoundingClientRect();
      const stage = svg.getBoundingClientRect();
      const outside = box.left < stage.left || box.right > stage.right ||
        box.top < stage.top || box.bottom > stage.bottom;
      if (outside) drag(middleOf(box), middle());
    }

    return { pointAt, zoom, drag, bringIntoView, fit: () => Object.assign(view, whole) };
  }

  // A press that moves is a drag, and one that stays is a click.
  function listenToPointer(svg, camera, onClick) {
    let press = null;
    svg.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      const [x, y] = [event.clientX, event.clientY];
      press = { x, y, held: camera.pointAt(x, y), target: event.target, moved: false };
      svg.setPointerCapture(event.pointerId);
    });
    svg.addEventListener("pointermove", (event) => {
      if (!press || !event.isPrimary) return;
      press.moved ||= Math.hypot(event.clientX - press.x, event.clientY - press.y) > 4;
      if (press.moved) camera.drag(press.held, camera.pointAt(event.clientX, event.clientY));
    });
    svg.addEventListener("pointerup", () => {
      if (press && !press.moved) onClick(press.target);
      press = null;
    });
    svg.addEventListener("pointercancel", () => { press = null; });
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const notches = Math.max(-1, Math.min(1, -event.deltaY / 100));
      camera.zoom(ZOOM_STEP ** notches, camera.pointAt(event.clientX, event.clientY));
    }, { passive: false });
  }

  function writePanel(panel, frame) {
    panel.hidden = !frame;
    if (!frame) return;
    panel.classList.toggle("backward", frame.backward);
    panel.querySelector("h2").textContent = frame.title;
    panel.querySelector("pre").textContent = frame.text;
  }

  function startPlayer(player) {
    const find = (selector) => player.querySelector(selector);
    const button = (action) => find(`[data-action="${action}"]`);
    const { frames, origins, start } = JSON.parse(find("script").textContent);
    const [svg, slider] = [find("svg"), find("input")];
    const camera = makeCamera(svg);
    const last = frames.length - 1;
    let position = start;
    let selected = null;
    let timer = null;

    const byId = new Map([...svg.querySelectorAll("[id]")].map((part) => [part.id, part]));
    const parts = (ids) => ids.map((id) => byId.get(id));

    function paint() {
      frames.forEach((frame, k) => {
        for (const part of parts(frame.reveal)) part.classList.toggle("waiting", k > position);
      });
      const highlighted = origins[selected] ?? frames[position];
      for (const part of svg.querySelectorAll(".focus")) part.classList.remove("focus");
      for (const part of parts(highlighted.focus)) part.classList.add("focus");
      for (const part of svg.querySelectorAll(".concealed")) part.classList.remove("concealed");
      for (const part of parts(highlighted.conceal)) part.classList.add("concealed");
      svg.classList.toggle("backward", highlighted.backward);
      const saidAlready = origins[selected]?.text.startsWith(frames[position].text);
      writePanel(find(".step"), saidAlready ? null : frames[position]);
      writePanel(find(".origin"), origins[selected]);
      paintControls();
    }

    function paintControls() {
      slider.value = position;
      find("nav").classList.toggle("backward", frames[position].backward);
      find("output").textContent = `${position + 1} / ${frames.length}`;
      button("play").textContent = timer ? "Pause" : "Play";
      // A button that was really disabled would drop the keyboard's focus.
      for (const action of ["first", "previous"]) button(action).ariaDisabled = position === 0;
      for (const action of ["next", "last"]) button(action).ariaDisabled = position === last;
    }

    function goTo(k, keepPlaying = false) {
      position = Math.max(0, Math.min(last, k));
      selected = null;
      clearTimeout(timer);
      const playOn = () => goTo(position + 1, true);
      timer = keepPlaying && position < last ? setTimeout(playOn, MILLISECONDS_PER_FRAME) : null;
      paint();
      const [subject] = parts(frames[position].focus);
      if (subject) camera.bringIntoView(subject);
    }

    function select(target) {
      const id = target?.closest(".clickable")?.id;
      selected = id === selected ? null : id;
      if (selected) {
        clearTimeout(timer);
        timer = null;
      }
      paint();
    }

    const actions = {
      first: () => goTo(0),
      previous: () => goTo(position - 1),
      next: () => goTo(position + 1),
      last: () => goTo(last),
      play: () => (timer ? goTo(position) : goTo(position === last ? 0 : position + 1, true)),
      zoomIn: () => camera.zoom(ZOOM_STEP),
      zoomOut: () => camera.zoom(1 / ZOOM_STEP),
      fit: camera.fit,
      deselect: () => select(null),
    };

    function onKey(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === " " && event.target.matches("button")) return; // that presses the button
      if (event.key === "Enter" && event.target.matches(".clickable")) select(event.target);
      else if (event.key in KEYS) actions[KEYS[event.key]]();
      else return;
      event.preventDefault();
      event.stopPropagation();
    }

    for (const node of parts(Object.keys(origins))) {
      node.classList.add("clickable");
      node.setAttribute("tabindex", "0");
      node.setAttribute("role", "button");
    }
    for (const action in actions) button(action)?.addEventListener("click", actions[action]);
    // One size of text for all frames, at which their columns of numbers do not wrap.
    const lines = [...frames, ...Object.values(origins)].flatMap((frame) => frame.text.split("\n"));
    player.style.setProperty("--longest-line", Math.max(...lines.map((line) => line.length)));
    // Beside the explanation, a long and low picture would be too small to read.
    const { width, height } = svg.viewBox.baseVal;
    const isBrief = frames.every((frame) => frame.text.split("\n").length <= MOST_LINES_BELOW);
    player.classList.toggle("wide", width > WIDE * height && isBrief);
    slider.max = last;
    slider.addEventListener("input", () => goTo(slider.valueAsNumber));
    listenToPointer(svg, camera, select);
    // Inside someone else's page, the keys are ours only while the player has the focus.
    const ownsPage = document.querySelector("title")?.matches(".stepgrad-title") &&
      document.querySelectorAll(".stepgrad-player").length === 1;
    (ownsPage ? document : player).addEventListener("keydown", onKey);
    paint();
  }

  for (const player of document.querySelectorAll(".stepgrad-player:not(.started)")) {
    player.classList.add("started");
    startPlayer(player);
  }
})();
