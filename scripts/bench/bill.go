package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/testkit/meter"
)

// bill is modelled: the core is real, and AWS is not.
func (b *bench) bill() error {
	full, err := b.meter(b.full, meter.NewAccount)
	if err != nil {
		return err
	}
	printLife("The full-size batch (targets for its delivery: 12,500 write units, $0.015)", full)
	printTimes(full.Delivery)
	printBill("A month with no work", full.IdleMonth)
	if err := b.network(); err != nil {
		return err
	}

	if err := b.billToURL(); err != nil {
		return err
	}
	return b.billToOutbox()
}

const billedOrders = 100_000

// billToURL takes as long as it would on AWS.
func (b *bench) billToURL() error {
	in, err := b.smallOrders(billedOrders)
	if err != nil {
		return err
	}
	f, err := config.Choose(config.Default(), "")
	if err != nil {
		return err
	}
	f.Routes = flow.OneRoute(flow.Endpoint{Scheme: flow.HTTP, Target: "https://erp.example/orders"})
	conditions := meter.NewAccount
	conditions.DeliverConcurrency = 200
	usage, err := meter.Run(b.ctx, f, in.path, conditions)
	if err != nil {
		return err
	}
	printBill("100,000 small orders to a URL, with a deliverConcurrency of 200 (targets: $0.80, and 300 s)", usage)
	printTimes(usage)
	return allDelivered(usage, in)
}

// billToOutbox scales the functions' time from fewer orders, since at the default concurrency all would take over an hour.
func (b *bench) billToOutbox() error {
	const orders, timedOrders = billedOrders, 1000
	var lives [2]meter.Life
	for i, run := range []struct {
		orders     int
		conditions meter.Conditions
	}{{orders, meter.Conditions{}}, {timedOrders, meter.NewAccount}} {
		in, err := b.smallOrders(run.orders)
		if err == nil {
			lives[i], err = b.meter(in, run.conditions)
		}
		if err != nil {
			return err
		}
	}
	counted, timed := lives[0], lives[1]
	counted.Delivery.GigabyteSeconds = timed.Delivery.GigabyteSeconds * orders / timedOrders
	counted.Expiry.GigabyteSeconds = timed.Expiry.GigabyteSeconds * orders / timedOrders
	printLife("100,000 small orders to the outbox (targets for their delivery: half of 25,000 events and of 262,144 bytes)", counted)
	fmt.Print("  1,000 of them: ")
	printTimes(timed.Delivery)
	return nil
}

// network shows what limits reading once the table does not.
func (b *bench) network() error {
	warm := meter.NewAccount
	warm.WriteUnitsPerSecond = 0
	life, err := b.meter(b.full, warm)
	if err == nil {
		fmt.Print("  with no limit on the table: ")
		printTimes(life.Delivery)
	}
	return err
}

func (b *bench) meter(in input, conditions meter.Conditions) (meter.Life, error) {
	f, err := config.Choose(config.Default(), "")
	if err != nil {
		return meter.Life{}, err
	}
	life, err := meter.Live(b.ctx, f, in.path, conditions)
	if err != nil {
		return life, err
	}
	return life, allDelivered(life.Delivery, in)
}

func allDelivered(usage meter.Usage, in input) error {
	if usage.Messages != len(in.want) {
		return fmt.Errorf("%d of %d messages were delivered", usage.Messages, len(in.want))
	}
	return nil
}

func printLife(title string, life meter.Life) {
	total := printBill(title, life.Delivery) + printBill("  Storage, until it expires", life.Storage) + printBill("  Expiry", life.Expiry)
	fmt.Printf("  The whole life costs $%.4f. The longest history has %d events, and the largest payload %d bytes.\n",
		total, life.Delivery.HistoryEvents, life.Delivery.PayloadBytes)
}

func printBill(title string, u meter.Usage) (total float64) {
	charges, total := u.Bill()
	fmt.Println(title)
	for _, c := range charges {
		if c.Count > 0 {
			fmt.Printf("    %-22s %14s  $%.4f\n", c.Name, humanize.CommafWithDigits(c.Count, 3), c.Dollars)
		}
	}
	fmt.Printf("    %-22s %14s  $%.4f\n", "In all", "", total)
	return total
}

func printTimes(u meter.Usage) {
	fmt.Printf("  %.1f s from upload to delivery; functions' seconds:", u.Elapsed.Seconds())
	for _, task := range slices.Sorted(maps.Keys(u.Busy)) {
		fmt.Printf(" %s %.2f", task, u.Busy[task].Seconds())
	}
	fmt.Println()
}
