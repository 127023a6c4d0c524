"""What every HTML report shares: the frame, the style and the plots."""
