// client_golang as a contender: see contender.h.
package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

func count(metric prometheus.Metric) uint64 {
	var written dto.Metric
	if err := metric.Write(&written); err != nil {
		panic(err)
	}
	return written.GetHistogram().GetSampleCount() + uint64(written.GetCounter().GetValue())
}

func main() {
	var values [4096]float64
	file, err := os.Open(os.Args[1])
	for i := 0; i < len(values) && err == nil; i++ {
		_, err = fmt.Fscan(file, &values[i])
	}
	if err != nil {
		panic(err)
	}
	var bounds []float64
	for _, power := range []int{4, 5, 6, 7, 8, 10, 12, 13, 14, 16, 18, 19, 20, 21, 23, 26} {
		bounds = append(bounds, float64(uint64(1)<<power))
	}
	histogram := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "histogram", Buckets: bounds})
	counter := prometheus.NewCounter(prometheus.CounterOpts{Name: "counter"})

	for {
		var work string
		var threads, operations uint64
		if _, err := fmt.Scan(&work, &threads, &operations); err != nil {
			return
		}
		before, began := count(histogram)+count(counter), time.Now()
		var running sync.WaitGroup
		for range threads {
			running.Go(func() {
				if work == "histogram" {
					for i := range operations {
						histogram.Observe(values[i%4096])
					}
				} else {
					for range operations {
						counter.Inc()
					}
				}
			})
		}
		running.Wait()
		fmt.Println(time.Since(began).Nanoseconds(), count(histogram)+count(counter)-before)
	}
}
