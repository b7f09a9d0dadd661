package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/catalog"
)

func in(database, name string) catalog.Object { return catalog.Object{Database: database, Name: name} }

// shop has a stream, a pattern on it, and in another database a pattern on that pattern.
func shop(t *testing.T) (*catalog.Edit, *catalog.Stream, *catalog.Pattern) {
	t.Helper()
	empty, err := catalog.Decode(nil)
	require.NoError(t, err)
	edit := empty.Edit(1)
	require.NoError(t, edit.Create(&catalog.Database{Object: in("", "Shop")}))
	require.NoError(t, edit.Create(&catalog.Database{Object: in("", "audit")}))
	orders := &catalog.Stream{Object: in("shop", "Orders"), TimeColumn: catalog.Stamped}
	require.NoError(t, edit.Create(orders))
	large := &catalog.Pattern{Object: in("shop", "large"), Reads: []catalog.ID{orders.ID}}
	require.NoError(t, edit.Create(large))
	twice := &catalog.Pattern{Object: in("audit", "twice"), Reads: []catalog.ID{large.ID, orders.ID}}
	require.NoError(t, edit.Create(twice))
	return edit, orders, twice
}

func TestNamesIgnoreCaseAndRelationsShareThem(t *testing.T) {
	edit, orders, _ := shop(t)
	require.Same(t, orders, catalog.Find[*catalog.Stream](edit.Catalog, "SHOP", "orders"))
	require.Equal(t, "Shop", orders.Database)
	require.Nil(t, catalog.Find[*catalog.Pattern](edit.Catalog, "shop", "orders"))
	require.EqualError(t, edit.Create(&catalog.View{Object: in("shop", "ORDERS")}), "stream `Orders` already exists")
	require.NoError(t, edit.Create(&catalog.Source{Object: in("shop", "orders")}))
	require.ErrorIs(t, edit.Create(&catalog.View{Object: in("nowhere", "v")}), catalog.ErrNotFound)
}

func TestDropNamesWhatNeedsIt(t *testing.T) {
	edit, orders, twice := shop(t)
	require.Equal(t, []*catalog.Stream{orders}, edit.StreamsOf(twice))
	require.EqualError(t, edit.Drop(orders),
		"stream `Orders` is in use by pattern `twice` in database `audit`, pattern `large`; drop that first")
	database := catalog.Find[*catalog.Database](edit.Catalog, "", "shop")
	require.ErrorIs(t, edit.Drop(database), catalog.ErrInUse)

	before := edit.Catalog
	edit = before.Edit(2)
	require.NoError(t, edit.Drop(twice))
	require.NoError(t, edit.Drop(database))
	require.Len(t, catalog.All[catalog.Definition](edit.Catalog), 1)
	require.Len(t, catalog.All[catalog.Definition](before), 5)
}

func TestDefinitionsSurviveEncoding(t *testing.T) {
	edit, _, _ := shop(t)
	edit.SetUsers([]byte{0, 255})
	records := map[catalog.ID][]byte{}
	for _, id := range append(edit.Changed(), catalog.HeaderID) {
		var err error
		records[id], err = edit.Encode(id)
		require.NoError(t, err)
	}
	decoded, err := catalog.Decode(records)
	require.NoError(t, err)
	require.Equal(t, edit.Catalog, decoded)
}
