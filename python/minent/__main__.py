from minent.cli import main

raise SystemExit(main())
