// Package kinds opens a stored model of any kind as a predictor.
package kinds

import (
	"fmt"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/motionmodel"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/statemodel"
	"example.com/diffeolab/internal/embed/hybrid"
	"example.com/diffeolab/internal/embed/warpmodel"
)

// openers has a line for each kind that a model's footer can name. Nothing else chooses by a model's kind.
var openers = map[string]func(path string, chaining predict.Chaining) (predict.Predictor, error){
	model.KindMaps:   openMaps,
	model.KindMotion: motionmodel.Open,
	statemodel.Kind:  statemodel.Open,
	warpmodel.Kind:   warpmodel.Open,
	hybrid.Kind:      hybrid.Open,
}

// Open reads the model at path. Kinds that apply no maps ignore chaining.
func Open(path string, chaining predict.Chaining) (predict.Predictor, error) {
	header, err := model.ReadHeader(path)
	if err != nil {
		return nil, err
	}
	open, known := openers[header.Kind]
	if !known {
		return nil, fmt.Errorf("%s holds a model of kind %q, which this version cannot use", path, header.Kind)
	}
	return open(path, chaining)
}

func openMaps(path string, chaining predict.Chaining) (predict.Predictor, error) {
	m, err := model.Read(path)
	if err != nil {
		return nil, err
	}
	return predict.FromMaps(m, chaining), nil
}
