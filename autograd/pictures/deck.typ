// The look of a deck. `deck.py` puts its settings before this, and a `slide` for each frame after.

#let sans = ("Helvetica", "Arial", "Liberation Sans", "New Computer Modern")
#let page-number = context {
  set text(font: sans, size: 12pt, fill: luma(110))
  align(right, counter(page).display("1 / 1", both: true))
}
#set page(width: 960pt, height: 540pt, margin: (x: 28pt, top: 22pt, bottom: 28pt), footer: page-number)
#set text(size: size, hyphenate: false)
#set par(spacing: 1.15em, leading: 0.7em)
#show heading: set text(font: sans, size: 24pt)

#let source(number, ..pieces) = block(above: 1em, {
  set text(font: "DejaVu Sans Mono", size: 0.75em)
  let shown((k, piece)) = if calc.odd(k) { highlight(fill: rgb("#ffe6cc"), piece) } else { piece }
  let line = pieces.pos().enumerate().map(shown).join()
  grid(columns: 2, column-gutter: 0.8em, text(fill: luma(110), str(number)), line)
})

// Most text has one size. Only what would not fit is made smaller, a tenth at a time.
#let fitted(body) = layout(room => {
  let at(ratio) = block(width: room.width / ratio, body)
  // Of the equations, which cannot wrap as prose and code can.
  let widest = measure({ show par: none; show grid: none; body }).width
  let ratio = calc.min(1, room.width / calc.max(widest, 1pt))
  while ratio > 0.2 and measure(at(ratio)).height * ratio > room.height { ratio *= 0.9 }
  scale(ratio * 100%, origin: top + left, reflow: true, at(ratio))
})

// The whole picture, and any close-up of it, whose top left is at `corner` in the picture.
#let view(key, corner) = {
  let data = bytes(sys.inputs.at(key))
  let at(ratio) = box(width: ratio * width, height: ratio * height,
    image(data, format: "svg", width: 100%, height: 100%))
  if close-up == none { return at(shrink) }
  let (across, down) = close-up
  if corner == none {  // the whole picture gets the close-up's room too
    if beside { across += shrink * width + gap / 2 } else { down += shrink * height + gap / 2 }
    let ratio = calc.min(across / width, down / height)
    return box(width: across, height: down, align(center + horizon, at(ratio)))
  }
  let (x, y) = corner
  let framed = box.with(stroke: 0.8pt + luma(150), radius: 3pt)
  let outline = framed(width: across / zoom * shrink, height: down / zoom * shrink)
  let map = box(at(shrink) + place(top + left, dx: shrink * x, dy: shrink * y, outline))
  let part = place(top + left, dx: -zoom * x, dy: -zoom * y, at(zoom))
  stack(dir: if beside { ltr } else { ttb }, spacing: gap / 2,
    map, framed(width: across, height: down, clip: true, part))
}

#let slide(key, title, backward, corner, first, rest) = page(context {
  let picture = view(key, corner)
  let taken = measure(picture)
  let parts = if beside {
    let above = calc.min(30pt, (446pt - taken.height) / 2)
    let words = pad(top: above, fitted(first + parbreak() + rest))
    grid(columns: (taken.width, 1fr), rows: 1fr, gutter: gap, align(horizon, picture), words)
  } else {
    grid(columns: (1fr, 1fr), rows: (taken.height, 1fr), gutter: gap,
      grid.cell(colspan: 2, align: center, picture), fitted(first), fitted(rest))
  }
  let coloured = if backward { grads } else { values }
  grid(rows: (44pt, 1fr), columns: 1fr, heading(coloured(title)), parts)
})
