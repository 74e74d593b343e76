"""OpenCV releases Python's lock around its calls, and here is called through generated code."""

import cv2
import numpy as np

blur = eval("lambda image: cv2.blur(image, (5, 5))")
blur(cv2.UMat(np.ones((64, 64), np.uint8))).get()  # blur
