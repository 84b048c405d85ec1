#import "style.typ": styled
#import "blocks.typ": render

#let report = json("document.json")
#show: styled.with(report)

#for (index, name) in json("attachments.json").enumerate() {
  pdf.attach(
    name,
    read("attachment-" + str(index), encoding: none),
    relationship: "data",
    mime-type: if name.ends-with(".json") { "application/json" } else { "application/octet-stream" },
    description: "A record of the audit: " + name,
  )
}

#report.blocks.map(render).join()
