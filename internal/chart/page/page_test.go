package page

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// sample is 72 points square: red at the top left, half-transparent blue in a
// circle beside it, and two pictures of one size and some text below.
func sample() *Page {
	p := New(72, 72)
	p.SetColor(color.NRGBA{255, 0, 0, 255})
	p.Fill(vg.Rectangle{Min: vg.Point{Y: 54}, Max: vg.Point{X: 18, Y: 72}}.Path())
	p.SetColor(color.NRGBA{0, 0, 255, 128})
	var circle vg.Path
	circle.Move(vg.Point{X: 54, Y: 63})
	circle.Arc(vg.Point{X: 45, Y: 63}, 9, 0, 2*math.Pi)
	p.Fill(circle)
	for i, top := range []color.RGBA{{0, 200, 0, 255}, {200, 200, 0, 255}} {
		img := image.NewRGBA(image.Rect(0, 0, 1, 2))
		img.Set(0, 0, top)
		img.Set(0, 1, color.Black)
		p.DrawImage(vg.Rectangle{Max: vg.Point{X: 18, Y: 18}}.Add(vg.Point{X: vg.Length(36 * i), Y: 30}), img)
	}
	write(p, 20, "φ⁻¹ λ<&")
	return p
}

func write(p *Page, size vg.Length, s string) {
	Text{}.Draw(p, s, text.Style{Color: color.Black, Font: font.Font{Size: size}, Handler: Text{}}, vg.Point{X: 2, Y: 2})
}

func saved(t *testing.T) string {
	stem := filepath.Join(t.TempDir(), "figure")
	if err := sample().Save(stem); err != nil {
		t.Fatal(err)
	}
	return stem
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFilesRepeat(t *testing.T) {
	first := saved(t)
	for range 20 { // Go's maps often give two images in the same order.
		again := saved(t)
		for _, extension := range []string{".png", ".svg", ".pdf"} {
			if !bytes.Equal(read(t, first+extension), read(t, again+extension)) {
				t.Fatalf("two %s files differ", extension)
			}
		}
	}
}

// Other people's programs must see in the SVG and the PDF what the PNG shows.
func TestFormatsAgree(t *testing.T) {
	stem := saved(t)
	inkOf := func(t *testing.T, file []byte) float64 {
		img, err := png.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		side := img.Bounds().Dx()
		for at, want := range map[image.Point][3]int{
			{9, 9}: {255, 0, 0}, {45, 9}: {127, 127, 255}, {37, 1}: {255, 255, 255}, {9, 26}: {0, 200, 0}, {45, 26}: {200, 200, 0}, {45, 40}: {0, 0, 0},
		} {
			r, g, b, _ := img.At(at.X*side/72, at.Y*side/72).RGBA()
			for i, level := range []uint32{r, g, b} {
				if math.Abs(float64(level>>8)-float64(want[i])) > 3 {
					t.Errorf("at %v: %d %d %d, want %v", at, r>>8, g>>8, b>>8, want)
				}
			}
		}
		ink := 0.0
		for i := side * side * 2 / 3; i < side*side; i++ {
			ink += 1 - float64(color.GrayModel.Convert(img.At(i%side, i/side)).(color.Gray).Y)/255
		}
		return ink / float64(side*side)
	}
	want := inkOf(t, read(t, stem+".png"))
	for _, command := range [][]string{{"pdftoppm", "-png", "-r", "600", stem + ".pdf"}, {"rsvg-convert", "-w", "600", stem + ".svg"}} {
		t.Run(command[0], func(t *testing.T) {
			if _, err := exec.LookPath(command[0]); err != nil {
				t.Skip(err)
			}
			var complaints bytes.Buffer
			render := exec.Command(command[0], command[1:]...)
			render.Stderr = &complaints
			file, err := render.Output()
			if err != nil || complaints.Len() > 0 {
				t.Fatal(err, &complaints)
			}
			if got := inkOf(t, file); !(math.Abs(got/want-1) < 0.15) {
				t.Errorf("the text covers %.4f of the page, and %.4f in the PNG", got, want)
			}
		})
	}
}

func TestEveryCharacterHasItsOwnShape(t *testing.T) {
	seen := map[string]rune{}
	for _, char := range " φλρδ⁻¹1−ₓ∞→∈жé左右😀" {
		p := New(40, 12)
		write(p, 8, string(char))
		file, err := p.PNG()
		if other, ok := seen[string(file)]; ok || err != nil {
			t.Errorf("%q looks like %q: %v", char, other, err)
		}
		seen[string(file)] = char
	}
}

func TestPDFTextCanBeSearched(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip(err)
	}
	p, stem := New(200, 20), filepath.Join(t.TempDir(), "figure")
	write(p, 8, `φ⁻¹ xₜ ∈ (жé\) {nb} 😀`)
	if err := p.Save(stem); err != nil {
		t.Fatal(err)
	}
	found, err := exec.Command("pdftotext", "-raw", stem+".pdf", "-").Output()
	if got := strings.Join(strings.Fields(string(found)), ""); err != nil || got != `φ−1xt∈(жé\){nb}[U+1F600]` {
		t.Errorf("the PDF reads %q: %v", got, err)
	}
	if embedded := bytes.Count(read(t, stem+".pdf"), []byte("/FontFile2")); embedded != 2 {
		t.Errorf("%d fonts are embedded, want Liberation and DejaVu", embedded)
	}
}
