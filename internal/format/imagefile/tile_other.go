//go:build !amd64

package imagefile

func paintTile(pix []uint8, stride int, terms []term, basis *tileBasis) {
	paintTilePlainly(pix, stride, terms, basis)
}
