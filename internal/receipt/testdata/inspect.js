// Opens every section of a report and measures it.
(() => {
  const all = selector => [...document.querySelectorAll(selector)]
  all("details").forEach(d => { d.open = true })
  const luminance = colour => {
    const [r, g, b] = colour.match(/[\d.]+/g).map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b
  }
  const behind = element => {
    const colour = getComputedStyle(element).backgroundColor
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : luminance(colour)
  }
  const contrast = element => {
    const both = [luminance(getComputedStyle(element).color), behind(element)]
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05)
  }
  return {
    Title: document.title,
    Text: document.body.innerText,
    Foreign: all("script, img, iframe, link, [onerror]").length,
    DeadLinks: all("a").filter(a => !document.getElementById(a.getAttribute("href").slice(1))).length,
    Requests: performance.getEntriesByType("resource").length,
    Nodes: all(".node").length,
    Edges: all(".edge").length,
    Lanes: all(".track").filter(track => track.firstChild.getBoundingClientRect().width > 0).length,
    Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    Brightness: behind(document.body),
    Contrast: Math.min(...all("body *:not(i)").map(contrast)),
  }
})()
