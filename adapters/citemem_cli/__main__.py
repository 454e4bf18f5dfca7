from citemem_cli import main

main()
