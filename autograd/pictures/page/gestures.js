// The mouse and fingers on the picture: a tap selects, a drag pans, and a pinch zooms.

const ZOOM_STEP = 1.3;
const SLIP = { mouse: 4, touch: 14, pen: 8 }; // pixels that a tap may slide

function listenToGestures(stage, camera, onTap) {
  const pointers = new Map(); // where each one that is down was last seen
  let tap = null; // the press, while it may still turn out to be a tap

  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  function placeOf(event) {
    const { x, y } = stage.getBoundingClientRect();
    return { x: event.clientX - x, y: event.clientY - y };
  }

  // One pointer counts as two at the same place, so a drag is a pinch that does not grow.
  function grip() {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: distance(a, b) || 1 };
  }

  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointers.set(event.pointerId, placeOf(event));
    tap = pointers.size === 1 ? { ...placeOf(event), target: event.target } : null;
    stage.setPointerCapture(event.pointerId);
  });

  stage.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    if (tap && distance(tap, placeOf(event)) <= SLIP[event.pointerType]) return;
    tap = null;
    const before = grip();
    pointers.set(event.pointerId, placeOf(event));
    const after = grip();
    camera.pinch(after.span / before.span, before, after);
  });

  function release(event) {
    if (pointers.delete(event.pointerId) && tap && event.type === "pointerup") onTap(tap.target);
    tap = null;
  }
  stage.addEventListener("pointerup", release);
  stage.addEventListener("pointercancel", release);

  // The wheel alone belongs to the page. A pinch on a touchpad arrives as the wheel with Ctrl.
  stage.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    camera.pinch(ZOOM_STEP ** clamp(-event.deltaY / 25, -1, 1), placeOf(event));
  }, { passive: false });
}
