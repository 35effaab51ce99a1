from cadrisk.cli import main

raise SystemExit(main())
