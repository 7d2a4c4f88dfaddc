package imagefile

import "golang.org/x/sys/cpu"

func paintTile(pix []uint8, stride int, terms []term, basis *tileBasis) {
	if !cpu.X86.HasAVX2 {
		paintTilePlainly(pix, stride, terms, basis)
		return
	}
	_ = pix[(tileSide-1)*stride+tileSide-1]
	paintTileAVX2(&pix[0], stride, &terms[0], len(terms), basis, midGrey)
}

//go:noescape
func paintTileAVX2(pix *uint8, stride int, terms *term, count int, basis *tileBasis, start int32)
