// The look of a deck. `deck.py` puts its settings before this, and a call of `slide` for each frame after.

#let sans = ("Helvetica", "Arial", "Liberation Sans", "New Computer Modern")
#set page(width: 960pt, height: 540pt, margin: (x: 32pt, top: 24pt, bottom: 30pt), footer: context {
  set text(font: sans, size: 12pt, fill: luma(110))
  align(right, counter(page).display("1 / 1", both: true))
})
#set text(size: 21pt, hyphenate: false)
#set par(spacing: 1.15em, leading: 0.9em)
#show heading: set text(font: sans, size: 24pt)

#let source(number, before, marked, after) = block(above: 0.9em, {
  set text(font: "DejaVu Sans Mono", size: 15pt)
  set par(leading: 0.6em)
  grid(columns: 2, column-gutter: 0.8em, text(fill: luma(110), number),
    before + highlight(fill: rgb("#ffe6cc"), extent: 1pt, marked) + after)
})

// Most text has one size. Only what would not fit is made smaller, a tenth at a time.
#let fitted(body) = layout(room => {
  let at(size) = block(width: room.width / size, body)
  let widest = measure({ show par: none; body }).width  // of the equations, which cannot wrap
  let size = calc.min(1, room.width / calc.max(widest, 1pt))
  while size > 0.2 and measure(at(size)).height * size > room.height { size *= 0.9 }
  scale(size * 100%, origin: top + left, reflow: true, at(size))
})

#let slide(key, title, backward, first, rest) = page({
  let (width, height) = picture-size
  let picture = image(bytes(sys.inputs.at(key)), format: "svg", width: width, height: height)
  let parts = if beside {
    let words = pad(top: calc.min(30pt, (432pt - height) / 2), fitted(first + parbreak() + rest))
    grid(columns: (width, 1fr), rows: 1fr, gutter: gap, align(horizon, picture), words)
  } else {
    grid(columns: (1fr, 1fr), rows: (height, 1fr), gutter: gap,
      grid.cell(colspan: 2, align: center, picture), fitted(first), fitted(rest))
  }
  let coloured = if backward { grads } else { values }
  grid(rows: (54pt, 1fr), columns: 1fr, heading(coloured(title)), parts)
})
