"""A small shop in Go and in Rust. Shipping is free from 50.00, and the tests say so."""

import shutil

from support import need

GO_SHOP = {
    "go.mod": "module example.com/shop\n\ngo 1.27\n",
    "shop.go": """
        package shop

        func Shipping(total int) int {
            if total >= 5000 {
                return 0
            }
            return 490
        }
    """,
    "shop_test.go": """
        package shop

        import "testing"

        func TestSmallOrder(t *testing.T) {
            if got := Shipping(4999); got != 490 {
                t.Errorf("got %d", got)
            }
        }

        func TestFreeShipping(t *testing.T) {
            if got := Shipping(5000); got != 0 {
                t.Errorf("got %d", got)
            }
        }
    """,
}

RUST_SHOP = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2024"\n',
    "src/lib.rs": """
        pub fn shipping(total: u32) -> u32 {
            if total >= 5000 {
                return 0;
            }
            490
        }

        #[cfg(test)]
        mod tests {
            use super::*;

            #[test]
            fn small_order() {
                assert_eq!(shipping(4999), 490);
            }

            #[test]
            fn free_shipping() {
                assert_eq!(shipping(5000), 0);
            }
        }
    """,
}


def needs(*tools):
    for tool in tools:
        need(shutil.which(tool), tool)


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def ran(report, cell="green"):
    """How many tests each project ran."""
    return sorted(run["passed"] + run["failed"] for run in report["runs"] if run["cell"] == cell)


def found(report):
    return [(one["id"], one["path"]) for one in report["findings"] if one["level"] != "note"]
