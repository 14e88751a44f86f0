"""The main job, end to end in the lab: provision, replicate, check, back up, restore."""
