from unitsentinel.cli import main

raise SystemExit(main())
