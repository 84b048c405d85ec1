// One function for each block of document.py.

#import "style.typ": *

// The word carries the verdict; colour only repeats it.
#let badge(it) = {
  let (fill, edge, letters) = (
    failed: (rgb("#a32a15"), rgb("#a32a15"), white),
    proven: (navy, navy, white),
    passed: (white, navy, navy),
    inconclusive: (rgb("#fbeec6"), rgb("#fbeec6"), rgb("#5c4400")),
  ).at(it.verdict)
  box(
    fill: fill,
    stroke: 0.7pt + edge,
    radius: 1.5pt,
    inset: (x: 3.5pt),
    outset: (y: 2.2pt),
    text(size: 7.5pt, weight: 700, tracking: 0.2pt, fill: letters, upper(it.verdict)),
  )
}

#let cell(it) = if type(it) == str { it } else if it.kind == "Badge" {
  badge(it)
} else if it.kind == "Code" {
  text(font: ("DejaVu Sans Mono", ..sans), size: 7.5pt, it.text)
} else {
  strong(it.text)
  if it.note != "" { [ ] + small(box("(" + it.note + ")")) }
}

#let section(it) = {
  show heading: body => if it.badge == none { body } else {
    block(sticky: true, above: 16pt, below: 7pt, grid(
      columns: (1fr, auto),
      column-gutter: 8pt,
      align: horizon,
      body, badge(it.badge),
    ))
  }
  heading(level: it.level, it.text)
}

#let ruled(rows, note, ..arguments) = block(breakable: rows > 6, above: 8pt, below: 10pt, {
  set text(size: 8.8pt)
  set table.cell(breakable: false)
  block(below: 6pt, table(inset: (x: 4pt, y: if rows > 10 { 3.3pt } else { 4.3pt }), ..arguments))
  if note != "" { small(note) }
})

#let data-table(it) = ruled(
  it.rows.len(),
  it.note,
  columns: it.columns.map(column => if column.share == none { auto } else { column.share * 1fr }),
  align: (x, y) => (
    (left: left, right: right).at(it.columns.at(x).align) + if y == 0 { bottom } else { top }
  ),
  stroke: (_, y) => (bottom: if y == 0 { rule } else { hairline }),
  fill: (_, y) => if y == 0 { tint },
  table.header(..it.columns.map(column => text(8pt, navy, weight: 600, column.title))),
  ..it.rows.flatten().map(cell),
)

#let facts(it) = ruled(
  it.rows.len(),
  "",
  columns: (38mm, 1fr),
  stroke: (x: none, y: hairline),
  ..it.rows.map(((term, value)) => (strong(term), cell(value))).flatten(),
)

#let declared(it) = block(
  breakable: false,
  width: 100%,
  inset: (x: 8pt, top: 8pt, bottom: 2pt),
  stroke: (paint: muted, thickness: 0.7pt, dash: "dashed"),
  { small(it.note); facts(it) },
)

#let pictures(it) = figure(kind: image, caption: it.caption, {
  for (index, picture) in it.pictures.enumerate(start: 1) {
    block(
      breakable: false,
      sticky: index == it.pictures.len(),
      spacing: 0pt,
      image(bytes(picture.svg), format: "svg", width: 100%, alt: picture.alternative),
    )
  }
})

#let contents(_) = {
  show outline.entry: set block(above: 0.55em)
  set outline.entry(fill: text(fill: muted, repeat(gap: 2pt)[.]))
  block(breakable: false, above: 14pt, stroke: (top: rule), inset: (top: 6pt), grid(
    columns: (1fr, 2fr),
    column-gutter: 4pt,
    label-text[Contents], text(size: 9pt, outline(title: none, depth: 1)),
  ))
  // A summary that fits on page one has it to itself; a longer one leaves no gap after it.
  context if query(outline).any(it => it.location().page() == 1) { pagebreak() }
}

#let render(it) = {
  let panels(it) = block(breakable: false, above: 12pt, grid(
    columns: (1fr,) * it.panels.len(),
    column-gutter: 12pt,
    stroke: (top: rule),
    inset: (top: 6pt),
    ..it.panels.map(((title, body)) => {
      block(below: 7pt, label-text(title))
      set text(size: 9pt)
      body.map(render).join()
    }),
  ))
  let layouts = (
    Heading: section,
    Paragraph: it => block(
      sticky: it.introduces,
      par(if it.lead != "" { strong(it.lead) + [ ] } + it.text),
    ),
    Callout: it => block(
      fill: tint,
      inset: 9pt,
      width: 100%,
      text(size: 12pt, label-text(it.lines.map(par.with(spacing: 0.7em)).join())),
    ),
    Bullets: it => list(spacing: 0.8em, ..it.items),
    Table: data-table,
    Facts: facts,
    Declared: declared,
    Figure: pictures,
    Panels: panels,
    Contents: contents,
  )
  layouts.at(it.kind)(it)
}
