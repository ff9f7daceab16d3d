from sqlmine.cli import main

raise SystemExit(main())
