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
  let widest = measure({ show par: none; body }).width  // of the equations, which cannot wrap
  let ratio = calc.min(1, room.width / calc.max(widest, 1pt))
  while ratio > 0.2 and measure(at(ratio)).height * ratio > room.height { ratio *= 0.9 }
  scale(ratio * 100%, origin: top + left, reflow: true, at(ratio))
})

#let slide(key, title, backward, first, rest) = page({
  let picture = image(bytes(sys.inputs.at(key)), format: "svg", width: width, height: height)
  let parts = if beside {
    let words = pad(top: calc.min(30pt, (446pt - height) / 2), fitted(first + parbreak() + rest))
    grid(columns: (width, 1fr), rows: 1fr, gutter: gap, align(horizon, picture), words)
  } else {
    grid(columns: (1fr, 1fr), rows: (height, 1fr), gutter: gap,
      grid.cell(colspan: 2, align: center, picture), fitted(first), fitted(rest))
  }
  let coloured = if backward { grads } else { values }
  grid(rows: (44pt, 1fr), columns: 1fr, heading(coloured(title)), parts)
})
