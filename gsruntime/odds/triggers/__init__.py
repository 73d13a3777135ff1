"""Makes odds take account of the triggers that a script starts.

1. `reach` reads the program, to learn whether it can see what a trigger does. Most cannot, and
   their odds are worked out as if there were no triggers.
2. If it can, `watch` looks at the triggers of each character that the odds come across. A host
   cannot list its characters, so there is no way to look at them all beforehand. At the first
   trigger that may matter it raises `MeetsTrigger`, which is a refusal unless it is caught.
3. A caller that can follow triggers catches it, and begins again with the program that `following`
   makes. That program keeps its pending triggers in the overlay (`tracking`), and plays them
   wherever a slice would end (`runs`).
"""
