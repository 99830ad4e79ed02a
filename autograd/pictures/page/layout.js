// Shares the screen between the picture and the words. It decides once for all frames, so that
// nothing jumps from step to step. layout.css has the arrangements.

const SLIDE = { width: 1280, height: 720 };
const SMALL_GRAPH = 5; // nodes
// The smallest text in the picture, in pixels: on a slide of that size, and on any screen.
const LEGIBLE = { smallGraph: 18, otherwise: 14, anywhere: 13 };
const ENLARGEMENTS = [1.3, 1.15, 1]; // of the formulas
const NARROW = 640; // pixels
const FRAMES_MEASURED = 30;

function arrange(screen, camera, panel, { frames, origins }) {
  const { clientWidth: width, clientHeight: height } = screen;
  const slides = Math.min(width / SLIDE.width, height / SLIDE.height);
  const size = Object.keys(origins).length <= SMALL_GRAPH ? LEGIBLE.smallGraph : LEGIBLE.otherwise;
  camera.legible = Math.max(size * slides, LEGIBLE.anywhere) / camera.smallestText;
  camera.comfortable = Math.max(LEGIBLE.smallGraph * slides / camera.smallestText, camera.legible);

  const longest = [...frames].sort((a, b) => b.working.length - a.working.length);
  const samples = panel.samples(longest.slice(0, FRAMES_MEASURED));
  const tryOut = (layout) => attempt(layout, screen, camera, panel, samples);
  if (width <= NARROW && width < 1.3 * height) {
    tryOut("narrow");
  } else {
    const usual = tryOut("beside");
    if (usual.merit < camera.comfortable) {
      const tried = [usual, tryOut("tall"), tryOut("wide")];
      tryOut(tried.reduce((best, next) => (next.merit > best.merit ? next : best)).layout);
    }
  }
  for (const sample of samples) sample.remove();
}

// Use an arrangement, with the largest formulas that need no scrolling and leave the picture room.
function attempt(layout, screen, camera, panel, samples) {
  const set = (name, value) => screen.style.setProperty(name, value);
  const { stage, graph, whole, legible, comfortable } = camera;
  screen.dataset.layout = layout;
  const scale = clamp(stage.clientHeight / whole.height, legible, comfortable);
  set("--picture", `${Math.ceil(whole.width * scale)}px`);
  let fits;
  for (const enlarged of ENLARGEMENTS) {
    set("--enlarged", enlarged);
    set("--words", `${panel.heightFor(samples)}px`);
    fits = panel.holds(samples);
    const isBelow = layout === "wide" || layout === "narrow";
    if (fits && !(isBelow && stage.clientHeight < graph.height * legible)) break;
  }
  // Words that must be scrolled cost as much as a picture that is a fifth smaller.
  return { layout, merit: Math.min(camera.scaleToFit(whole), comfortable) * (fits ? 1 : 0.8) };
}
