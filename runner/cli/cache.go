package cli

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/runner/internal/cache"
)

func (p Program) cacheCommand() *cobra.Command {
	c := &cobra.Command{Use: "cache", Short: "Measure, trim, check or share the cache", Args: cobra.NoArgs}
	c.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
	stats := &cobra.Command{Use: "stats", Short: "Say where the cache is and how large"}
	stats.Example = examples("cache stats")
	check := &cobra.Command{Use: "check", Short: "Read every file, and remove those that are damaged"}
	check.Example = examples("cache check")
	c.AddCommand(p.pushCommand(), onCache(stats, printStats), gcCommand(), onCache(check, checkFiles))
	return c
}

// onCache makes a command list the cache's files before it runs.
func onCache(c *cobra.Command, run func(*cobra.Command, cache.Cache, []cache.File) error) *cobra.Command {
	var dir string
	cacheFlag(c, &dir)
	c.Args = cobra.NoArgs
	c.RunE = func(c *cobra.Command, _ []string) error {
		store, err := cache.At(dir)
		if err != nil {
			return err
		}
		files, err := store.Files()
		if err != nil {
			return failed(err)
		}
		return run(c, store, files)
	}
	return c
}

func amount(files []cache.File, noun string) string {
	return plural(len(files), noun) + ", " + humanize.Bytes(uint64(cache.Size(files)))
}

func printStats(c *cobra.Command, store cache.Cache, files []cache.File) error {
	var entries, pieces, downloads []cache.File
	for _, f := range files {
		switch {
		case f.Partial:
		case f.Piece:
			pieces = append(pieces, f)
		case f.Download:
			downloads = append(downloads, f)
		default:
			entries = append(entries, f)
		}
	}
	c.Println(store.Dir)
	c.Printf("  %s\n  %s\n  %s\n", amount(entries, "result"), amount(pieces, "piece"), amount(downloads, "download"))
	if len(files) > 0 {
		c.Printf("  the least recently used is from %s\n", humanize.Time(files[0].Used))
	}
	return nil
}

func checkFiles(c *cobra.Command, _ cache.Cache, files []cache.File) error {
	damaged := 0
	for _, f := range files {
		bad, err := f.Damaged()
		if bad {
			c.Println("damaged:", f.Path)
			damaged++
			err = cache.Remove(c.Context(), f)
		}
		if err := cmp.Or(err, c.Context().Err()); err != nil {
			return failed(err)
		}
	}
	if damaged > 0 {
		return failed(fmt.Errorf("removed %s of %d; the next run computes what it needs again",
			plural(damaged, "damaged file"), len(files)))
	}
	c.Printf("%s: all sound\n", amount(files, "file"))
	return nil
}

func gcCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "gc", Short: "Remove what has not been used lately",
		Long: "Remove the files that no run has used for some time, " +
			"and then the least recently used until the rest fit.\n" +
			"With neither limit, the age is 30 days. It is safe while runs are going.",
		Example: examples("cache gc --older-than 7d --dry-run", "cache gc --max-size 5GB"),
	}
	olderThan := c.Flags().String("older-than", "", "remove what is unused for this `age`, such as 12h or 30d")
	maxSize := c.Flags().String("max-size", "", "keep this `size` at most, such as 500MB")
	dryRun := c.Flags().Bool("dry-run", false, "only say what would go")
	return onCache(c, func(c *cobra.Command, _ cache.Cache, files []cache.File) error {
		size, err := parseSize(*maxSize)
		if err != nil {
			return err
		}
		if *maxSize == "" {
			*olderThan = cmp.Or(*olderThan, "30d")
		}
		age, err := parseAge(*olderThan)
		if err != nil {
			return err
		}
		surplus := cache.Surplus(files, age, size)
		verb := "Would remove"
		if !*dryRun {
			verb = "Removed"
			if err := cache.Remove(c.Context(), surplus...); err != nil {
				return failed(err)
			}
		}
		c.Printf("%s %s, of %s\n", verb, amount(surplus, "file"), amount(files, "file"))
		return nil
	})
}

// parseSize takes an empty size for no limit.
func parseSize(text string) (int64, error) {
	if text == "" {
		return math.MaxInt64, nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, fmt.Errorf("--max-size %s is not a size such as 500MB", text)
	}
	return int64(min(size, math.MaxInt64)), nil
}

// parseAge takes days as well as Go's units, and an empty age for no limit.
func parseAge(text string) (time.Duration, error) {
	if text == "" {
		return math.MaxInt64, nil
	}
	duration := text
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseFloat(number, 64); err == nil && inDays {
		duration = fmt.Sprintf("%fh", 24*days)
	}
	age, err := time.ParseDuration(duration)
	if err != nil || age < 0 {
		return 0, fmt.Errorf("--older-than %s is not an age such as 12h or 30d", text)
	}
	return age, nil
}
