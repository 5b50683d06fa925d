"""`make board-test`: docs/deploy.md, followed on an emulated ARM board."""
