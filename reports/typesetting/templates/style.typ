// The look shared by every kind of document: page, type, colours and the letterhead.

#let ink = rgb("#1b2430")
#let navy = rgb("#17365d")
#let muted = rgb("#525c69")
#let hairline = 0.4pt + rgb("#c3c9d1")
#let rule = 0.7pt + navy
#let tint = rgb("#eef2f7")
#let sans = json("families.json")

#let small(body) = text(size: 8.3pt, fill: muted, body)
#let label-text(body) = text(weight: 600, fill: navy, body)

#let letterhead(report, date) = block(below: 9pt, {
  grid(
    columns: (1fr, auto),
    align: (left + bottom, right + bottom),
    {
      title(report.title)
      text(size: 11.5pt, fill: muted, report.subtitle)
    },
    small[#report.identifier \ #date.display("[day padding:none] [month repr:long] [year]")],
  )
  v(7pt, weak: true)
  line(length: 100%, stroke: 1.2pt + navy)
})

#let styled(report, body) = {
  let date = datetime(..report.created)
  set document(title: report.title + ": " + report.subtitle, date: date)
  set text(font: sans, fallback: false, size: 9.8pt, fill: ink, lang: "en", region: "GB")
  set par(leading: 0.55em, spacing: 1em)
  set list(indent: 0pt, body-indent: 4pt, marker: text(fill: muted)[•])
  set strong(delta: 200)
  set page(
    paper: "a4",
    margin: (x: 20mm, top: 18mm, bottom: 19mm),
    header: context if here().page() > 1 { small[#report.title #h(1fr) #report.identifier] },
    footer: context small[
      #report.footer #h(1fr) Page #counter(page).display() of #counter(page).final().first()
    ],
  )
  set heading(numbering: "1.1")
  show title: set text(size: 20pt, weight: 600, fill: navy)
  show title: set block(below: 8pt)
  show heading: set text(weight: 600, fill: navy)
  show heading.where(level: 1): set text(size: 14pt)
  show heading.where(level: 1): set block(above: 18pt, below: 9pt)
  show heading.where(level: 2): set text(size: 11pt)
  show heading.where(level: 2): set block(above: 14pt, below: 7pt)
  show figure: set block(breakable: true, above: 11pt, below: 11pt)
  set figure(gap: 4pt)
  set figure.caption(separator: [. ])
  show figure.caption: it => align(left, small(it))
  // An empty box lets a line end inside a long name without adding a character to it.
  // In Indic and Southeast Asian scripts it would part letters that are drawn as one.
  show regex("[^ \\p{M}\u{900}-\u{109f}\u{1780}-\u{17ff}]{17,}"): it => {
    it.text.matches(regex("[^_.:/]{0,11}[_.:/]|.{1,8}")).map(piece => piece.text).join(box())
  }

  letterhead(report, date)
  body
}
