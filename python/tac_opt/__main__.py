import sys

from tac_opt.cli.supervisor import main

sys.exit(main())
