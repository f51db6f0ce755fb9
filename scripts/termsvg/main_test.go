package main

import (
	"encoding/xml"
	"slices"
	"testing"
)

func TestParseFollowsPensAndCells(t *testing.T) {
	got := parse("a\x1b[1;31mbc\nd\x1b[0m漢──\x1b]0;title\a\x1b[7;38;5;196;48;2;1;2;3m\tx\x1b[m\x1b[92;104my")
	red := pen{front: palette[1], bold: true}
	want := []span{
		{0, 0, 1, "a", pen{}}, {0, 1, 2, "bc", red}, {1, 0, 1, "d", red}, {1, 1, 2, "漢", pen{}}, {1, 3, 2, "──", pen{}},
		{1, 8, 1, "x", pen{front: "#ff0000", back: "#010203", inverse: true}}, {1, 9, 1, "y", pen{front: palette[10], back: palette[12]}},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `</text><script>"&`
	var picture struct {
		Width string   `xml:"width,attr"`
		Title string   `xml:"title"`
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(draw(parse(markup), markup, 1)), &picture); err != nil {
		t.Fatal(err)
	}
	if picture.Width != "171" || picture.Title != markup || !slices.Equal(picture.Texts, []string{markup, markup}) {
		t.Errorf("got %+v", picture)
	}
}
