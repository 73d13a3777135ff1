from gsruntime.cli import main

main(prog_name="gsr")
